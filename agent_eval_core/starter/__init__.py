"""`init`: a first suite for a skill, a plugin or a repository. No model is asked."""
