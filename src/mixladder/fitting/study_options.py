def model_options(settings, sample):
    return sample.spec_of(settings)
