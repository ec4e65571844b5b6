"""The page that `jaxsemi fit` writes for people to read."""
