"""Learn rules from a table, check them on unseen rows, and write a report to hand over."""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from clearfis import CompactRegressor
from clearfis.report import write_report

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X_train, X_test, y_train, y_test = train_test_split(X, y.rename("progression"), random_state=0)

model = CompactRegressor(max_rules=6).fit(X_train, y_train)
print(model.system_)
print(f"\nR2 on unseen rows: {model.score(X_test, y_test):.2f}\n")
print(model.system_.explain(X_test[:1]))

model.system_.save("diabetes.json")
write_report(model, "diabetes.html", X_train, errors=(y_test, model.predict(X_test)))
