"""Looking for damage in the catalogue."""

from collections import Counter

from sqlalchemy import text

from lofar_curator.catalogue import facts
from lofar_curator.catalogue.classes import ClassIndex, ids_in_labels
from lofar_curator.catalogue.database import Transaction
from lofar_curator.catalogue.tables import labels
from lofar_curator.errors import InvalidError
from lofar_curator.model.wording import count


def problems(transaction: Transaction) -> list[str]:
    if (found := list(transaction.execute(text("PRAGMA integrity_check(5)")).scalars())) != ["ok"]:
        return [f"SQLite finds the catalogue damaged ({' '.join(line.split())})" for line in found]
    dangling = Counter((row[0], row[2]) for row in transaction.execute(text("PRAGMA foreign_key_check")))
    found = [
        f"{count(number, 'row')} of {table} refer to {target} that are gone"
        for (table, target), number in dangling.items()
    ]
    index = ClassIndex(transaction)
    try:
        index.check()
    except InvalidError as error:
        found.append(f"the classes contradict each other: {error}")
    if gone := ids_in_labels(transaction, facts.current(labels)) - {each.id for each in index.existing}:
        found.append(f"labels use {count(len(gone), 'class', 'classes')} that no longer exist")
    return found
