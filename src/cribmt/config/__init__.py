"""The validated config, the catalogue of systems and the model presets."""
