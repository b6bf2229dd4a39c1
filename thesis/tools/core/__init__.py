"""What the selector, the constructor and local selection share. The search proposes, and held-out rows decide.

A few ideas carry all three. Read the files in this order.

Schema: what a column is, such as a number, a category or a time.
    thesis.common.schema   the only place that says so
    inputs, identifiers    the user's arguments, checked; the columns that only name the rows

Data set: bins, target, weights and groups, made once.
    encoding, binning      any table as small integers
    dependence             which rows are held out together: `copies`, `replicates` of a subject, and a `series`.
                           `stable` finds the columns in which replicates agree
    sorting                what follows from a mere sort of the rows, which makes no series
    ordering, sampling     an order that depends on the contents alone; a sample of many rows, with its weights
    target                 the outputs that the models predict, and the weights that balance the classes
    dataset                `Dataset`, which the rest works on

Splits: folds and half-samples that keep dependent rows together; or the user's splitter.
    splits, fold           which rows go where; one split, and its categories in the order of their mean target
    task                   whether whole numbers are a quantity or classes, as held-out rows say

Model: boosted trees plus terms. It gives held-out residuals, and scores a new row.
    trees, booster         the compiled loops; the trees of one fold, grown in stages
    model                  the same trees, for rows that are not in the data set

Scorer: the held-out score of a subset.
    scoring                `BoostedCV`. The scorer for a user's model is in `selection`

Proposer: from residuals and a budget to candidate groups of columns.
    screen, bitcount       the exact screen of pairs, triples and quadruples, and its compiled loops.
                           The tree search is in `selection`, and the grammar in `construction`

Test: whether a candidate explains more of the held-out residuals than chance would.
    significance, terms    the one test; its use on a group of columns, which becomes a term if it passes

Budget: the clock, and every constant that sets effort.
    budget, effort         when to stop; how much to do when no time is set
    threads                the threads of a fit, and those of the libraries below it

`holdout` and `forest` are a second opinion, `--cv`: the whole search is repeated in folds, and a random forest judges.
`notices` holds the warnings that the estimators share, and `conventions` what scikit-learn asks of them.
`numerics` has the floors for divisors, and sums and means by level.
"""
