"""Finds judges and thresholds that are valid, but decide nothing. Where the code leaves a doubt, it says nothing."""
