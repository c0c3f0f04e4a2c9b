"""Fetches data from Kaggle and Hugging Face into a folder that then reads like the user's own."""
