"""What winners teach, as pure numerics: arrays in, arrays out."""
