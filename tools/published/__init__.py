"""Compares the shipped models with their publishers' libraries."""
