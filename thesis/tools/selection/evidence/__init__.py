"""The statistical tests: how strongly a column bears on the target, alone, beside others, or in a group.

weighing    all the tests together, which give each column's score and the claims at a false discovery rate
marginal    what a column explains alone
shuffling   whether many weak columns of a wide table together beat shuffled targets
stepwise    which columns each add something to the others
confirming  whether a claim also stands beside a rich model of the other claimed columns
rich_model  the functions in that model
groups      which groups explain more than the sum of their columns' effects
likeness    which columns resemble each other
additive    the model that these tests adjust for
"""
