"""`make prove`: the real agents against a model on loopback, with a throwaway HOME and a clean environment."""
