"""Making a built-in method's rows obey a study's rules, in an evaluation and a release alike."""
