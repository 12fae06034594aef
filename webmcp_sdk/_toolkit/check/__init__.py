"""`webmcp check`. A browser or an in-process client gathers facts, rules judge them, reports format that."""
