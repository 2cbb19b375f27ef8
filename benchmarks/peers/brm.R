# Times one call of brm, with its compilation: brm.R REQUEST ANSWER
arguments <- commandArgs(TRUE)
request <- jsonlite::read_json(arguments[1])
makevars <- tempfile()
writeLines("CXX17FLAGS += -DTBB_INTERFACE_NEW -w", makevars)
Sys.setenv(R_MAKEVARS_USER = makevars)
data <- read.csv(request$data)
seconds <- system.time(brms::brm(as.formula(request$formula), data, chains = 4, cores = 2, seed = 1, refresh = 0))
jsonlite::write_json(list(seconds = seconds[["elapsed"]]), arguments[2], auto_unbox = TRUE)
