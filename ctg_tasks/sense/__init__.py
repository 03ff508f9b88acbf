"""A judge of sense: a model that is examined, and then asked whether answers make sense."""
