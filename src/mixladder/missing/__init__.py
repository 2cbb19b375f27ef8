"""Missing data: imputing predictors, and what follows if those who left were different."""
