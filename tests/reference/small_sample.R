# Writes small_sample.json. Run it from the project's root.
suppressMessages({library(lmerTest); library(mmrm)})
read <- function(name) read.csv(Filter(file.exists, file.path(c("config/data", "tests/data"), name))[1])
thinned <- function(data) data[seq_len(nrow(data)) %% 7 != 0, ]
tests <- function(table, columns) setNames(as.data.frame(unname(table[, columns])), c("se", "df"))
ends <- function(fit) unname(suppressWarnings(suppressMessages(confint(fit, parm = "theta_"))))

sleep <- thinned(read("sleepstudy.csv"))
visits <- transform(thinned(read("epil.csv")), period = factor(period), subject = factor(subject))
roger <- function(formula, data) tests(coef(summary(lmer(formula, data), ddf = "Kenward-Roger")), 2:3)
repeated <- function(structure, ...) {
  formula <- as.formula(sprintf("log(y + 1) ~ lbase + trt * period + %s(period | subject)", structure))
  tests(coef(summary(mmrm(formula, visits, optimizer = "nlminb", ...))), 2:3)
}
linear <- function(structure) repeated(structure, method = "Kenward-Roger", vcov = "Kenward-Roger-Linear")
plain <- lm(Reaction ~ Days, sleep)

jsonlite::write_json(list(
  slopes = roger(Reaction ~ Days + (Days | Subject), sleep),
  unstructured = linear("us"),
  robust_unstructured = repeated("us", vcov = "Empirical-Bias-Reduced"),
  robust_least_squares = unname(sqrt(diag(sandwich::vcovCL(plain, cluster = ~Subject, type = "HC2")))),
  profile_dyestuff2 = ends(lmer(Yield ~ 1 + (1 | Batch), read("Dyestuff2.csv"), REML = FALSE)),
  profile_pastes = ends(lmer(strength ~ 1 + (1 | batch / cask), read("Pastes.csv"), REML = FALSE)),
  profile_penicillin = ends(lmer(diameter ~ 1 + (1 | plate) + (1 | sample), read("Penicillin.csv"), REML = FALSE)),
  profile_cbpp = ends(glmer(cbind(incidence, size - incidence) ~ factor(period) + (1 | herd), read("cbpp.csv"), binomial))
), "tests/reference/small_sample.json", digits = I(8), pretty = TRUE)
