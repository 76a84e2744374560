"""Verification of one bundle on one period."""
