# Times bootMer on one core: bootstrap.R REQUEST ANSWER
arguments <- commandArgs(TRUE)
request <- jsonlite::read_json(arguments[1])
suppressMessages(library(lme4))
fit <- lmer(as.formula(request$formula), read.csv(request$data), REML = FALSE)
statistic <- function(refit) c(fixef(refit), getME(refit, "theta"), sigma(refit))
draw <- function(count) suppressWarnings(suppressMessages(bootMer(fit, statistic, nsim = count, seed = 1)))
invisible(draw(10))
seconds <- system.time(draws <- draw(request$replicates))
answer <- list(
  version = paste("lme4", packageVersion("lme4")),
  seconds = seconds[["user.self"]] + seconds[["sys.self"]],
  errors = unname(apply(draws$t[, seq_along(fixef(fit))], 2, sd))
)
jsonlite::write_json(answer, arguments[2], auto_unbox = TRUE, digits = NA)
