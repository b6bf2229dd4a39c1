"""Slide 49's open question: does the search converge to the best subset?"""
