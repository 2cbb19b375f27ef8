from mixladder.model.residuals.series import Series, is_regular, series_of  # noqa: F401
