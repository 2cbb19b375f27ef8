"""The works that the methods paragraphs cite."""

from collections.abc import Iterable

REFERENCES = {
    "Abril-Pla et al., 2023": "Abril-Pla, O., et al. (2023). PyMC: a modern, and comprehensive probabilistic "
    "programming framework in Python. PeerJ Computer Science, 9, e1516.",
    "Akaike, 1974": "Akaike, H. (1974). A new look at the statistical model identification. IEEE Transactions on "
    "Automatic Control, 19(6), 716–723.",
    "Bates et al., 2015": "Bates, D., Mächler, M., Bolker, B. and Walker, S. (2015). Fitting linear mixed-effects "
    "models using lme4. Journal of Statistical Software, 67(1), 1–48.",
    "Hoffman and Gelman, 2014": "Hoffman, M. D. and Gelman, A. (2014). The No-U-Turn Sampler: adaptively setting "
    "path lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593–1623.",
    "Kenward and Roger, 1997": "Kenward, M. G. and Roger, J. H. (1997). Small sample inference for fixed effects "
    "from restricted maximum likelihood. Biometrics, 53(3), 983–997.",
    "Mölder et al., 2021": "Mölder, F., et al. (2021). Sustainable data analysis with Snakemake. F1000Research, "
    "10, 33.",
    "Patterson and Thompson, 1971": "Patterson, H. D. and Thompson, R. (1971). Recovery of inter-block "
    "information when block sizes are unequal. Biometrika, 58(3), 545–554.",
    "Peterson and Cavanaugh, 2020": "Peterson, R. A. and Cavanaugh, J. E. (2020). Ordered quantile "
    "normalization: a semiparametric transformation built for the cross-validation era. Journal of Applied "
    "Statistics, 47(13–15), 2312–2327.",
    "Pustejovsky and Tipton, 2018": "Pustejovsky, J. E. and Tipton, E. (2018). Small-sample methods for "
    "cluster-robust variance estimation and hypothesis testing in fixed effects models. Journal of Business & "
    "Economic Statistics, 36(4), 672–683.",
    "Raudenbush and Bryk, 2002": "Raudenbush, S. W. and Bryk, A. S. (2002). Hierarchical Linear Models: "
    "Applications and Data Analysis Methods (2nd ed.). Sage.",
    "Rubin, 1976": "Rubin, D. B. (1976). Inference and missing data. Biometrika, 63(3), 581–592.",
    "Satterthwaite, 1946": "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance "
    "components. Biometrics Bulletin, 2(6), 110–114.",
    "Schwarz, 1978": "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of Statistics, 6(2), "
    "461–464.",
    "Singer and Willett, 2003": "Singer, J. D. and Willett, J. B. (2003). Applied Longitudinal Data Analysis: "
    "Modeling Change and Event Occurrence. Oxford University Press.",
    "Vehtari et al., 2017": "Vehtari, A., Gelman, A. and Gabry, J. (2017). Practical Bayesian model evaluation "
    "using leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), 1413–1432.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B. and Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of MCMC. "
    "Bayesian Analysis, 16(2), 667–718.",
}


def cited_in(texts: Iterable[str]) -> tuple[str, ...]:
    whole = " ".join(texts)
    return tuple(entry for citation, entry in REFERENCES.items() if citation in whole)
