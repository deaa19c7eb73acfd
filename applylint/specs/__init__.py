"""Plain records of what is deployed and how. Finders make them, and no manifest is parsed to do so."""
