"""The terms that a page explains: the pattern that finds each, its name and its meaning."""

TERMS = (
    (
        "positive",
        "Positive",
        "A real case: a row of the kind to be caught. The harmless rest are negatives.",
    ),
    ("prevalence", "Prevalence", "The share of all rows that are real cases."),
    (
        r"(TP|FP|FN|TN)\b",
        "TP, FP, FN, TN",
        "Cases caught (hits), false alarms, misses, and harmless rows rightly passed.",
    ),
    (
        "precision|recall",
        "Precision, recall",
        "The share of alerts that are real, and the share of real cases that are caught. A floor "
        "is the least that is acceptable.",
    ),
    ("PPV|sensitivity", "PPV, sensitivity", "A clinic’s names for precision and recall."),
    (
        "specificity|NPV",
        "Specificity, NPV",
        "The share of harmless rows that are passed, and the share of passed rows that are "
        "harmless.",
    ),
    (r"places\b|(a|more|no) place\b", "Place", "Room for one case under a capacity."),
    (
        "same share of the way",
        "The same share of the way",
        "How far a score is from the starting point, as a share of the distance to the end of the "
        "band on its own side. The rows with the smallest share get the places.",
    ),
    (
        "F1|MCC|lift",
        "F1, MCC, lift",
        "Summaries that ignore costs. Lift is how many times more often an alert is real than a "
        "row picked at random.",
    ),
    ("ROC-AUC", "ROC-AUC", "The chance that a real case scores higher than a harmless row."),
    (
        "average precision",
        "Average precision, PR-AUC",
        "Two ways to average precision over every level of recall.",
    ),
    (
        "interval",
        "Interval",
        "The range that chance allows, given how much data there is. Such ranges hold the true "
        "figure about 95 times in 100.",
    ),
)
