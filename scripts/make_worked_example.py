"""Write the rows that `cutline demo` uses: a logistic regression's scores on synthetic fraud."""

from pathlib import Path

import polars as pl
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

features, fraud = make_classification(
    n_samples=5000,
    n_features=10,
    n_informative=5,
    n_redundant=2,
    weights=[0.95, 0.05],
    class_sep=1.0,
    random_state=42,
)
train, test, train_fraud, test_fraud = train_test_split(
    features, fraud, test_size=0.3, stratify=fraud, random_state=42
)
model = LogisticRegression(max_iter=2000, random_state=42).fit(train, train_fraud)
rows = pl.DataFrame({"fraud": test_fraud, "score": model.predict_proba(test)[:, 1]})
rows.write_csv(Path(__file__).parents[1] / "src/cutline/data/worked_example.csv")
