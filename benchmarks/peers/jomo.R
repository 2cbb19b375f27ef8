# Substantive-model-compatible imputation by jomo: each imputed data set's coefficients, and the seconds taken.
suppressMessages({library(jomo); library(lme4)})
files <- commandArgs(TRUE)
request <- jsonlite::fromJSON(files[1])
data <- read.csv(request$data)
formula <- as.formula(request$formula)
set.seed(1)
seconds <- system.time(
  imputed <- jomo.lmer(formula, data, level = request$level, nburn = request$settling,
                       nbetween = request$between, nimp = request$datasets, output = 0)
)[["user.self"]]
imputed[[request$cluster]] <- imputed$clus
estimates <- sapply(seq_len(request$datasets), function(k) {
  fixef(lmer(formula, imputed[imputed$Imputation == k, ], control = lmerControl(calc.derivs = FALSE)))
})
answer <- list(version = paste("jomo", packageVersion("jomo")), seconds = seconds, estimates = t(estimates))
jsonlite::write_json(answer, files[2], auto_unbox = TRUE, digits = NA)
