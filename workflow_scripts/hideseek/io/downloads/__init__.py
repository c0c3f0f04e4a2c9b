"""Fetches data from Kaggle and Hugging Face into a folder that is then read like any data."""
