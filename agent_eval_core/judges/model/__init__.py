"""The judges that ask a model or an agent."""
