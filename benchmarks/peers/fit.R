# Times R calls that fit a model to `data`, each down to its standard errors: fit.R REQUEST ANSWER
arguments <- commandArgs(TRUE)
request <- jsonlite::read_json(arguments[1])
suppressMessages(library(request$package, character.only = TRUE))
answers <- lapply(request$cases, function(case) {
  data <- read.csv(case$data, stringsAsFactors = TRUE)
  call <- str2lang(case$call)
  once <- function(rows) {
    start <- Sys.time()
    fit <- suppressWarnings(suppressMessages(eval(call, list(data = rows))))
    suppressWarnings(vcov(fit))
    c(as.numeric(Sys.time() - start, units = "secs"), as.numeric(logLik(fit)))
  }
  # Loading and compiling R's code does not depend on the size of the data.
  if (case$repeats > 0) once(if (nrow(data) > 2e5) data[1:1e4, ] else data)
  runs <- replicate(max(case$repeats, 1), tryCatch(once(data), error = function(error) c(NA, NA)))
  list(seconds = median(runs[1, ]), loglik = runs[2, 1])
})
version <- paste(request$package, packageVersion(request$package))
jsonlite::write_json(list(version = version, cases = answers), arguments[2], auto_unbox = TRUE, digits = NA, na = "null")
