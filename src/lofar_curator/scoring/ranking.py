"""From evidence and the current labels to suspects, each with a suggestion and a reason in plain words."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import expit, logit

from lofar_curator.model.labels import Label
from lofar_curator.model.scores import WORTH_A_LOOK, Finding, ObservationFinding
from lofar_curator.model.spectrogram import Mask
from lofar_curator.model.wording import count, some
from lofar_curator.scoring import blend
from lofar_curator.scoring.anomaly import CLEARLY_ANOMALOUS, FEWEST_NORMALS
from lofar_curator.scoring.evidence import ANYWHERE, Evidence
from lofar_curator.scoring.flatline import FINDINGS
from lofar_curator.scoring.labelling import Labelling

NOVEL = "It is unlike the normal samples, and like none of the classes."
# An observation with this share of wrong labels is no witness. Under half, so that it lasts while they are fixed.
STRONGLY_SUSPECT = 0.4
# Such a verdict is one guess for all its samples. If it is a false alarm, they must not bury the sure slips.
OBSERVATION_TRUST = 0.5
FEWEST_WRONG = 3  # labels; fewer are slips, however small the observation


class Ranker:
    """Judges one state of the labels. `names` are those of the class columns, and only ever printed.

    `kept` are the observations whose labels a person has vouched for as a whole.
    """

    def __init__(
        self, evidence: Evidence, labelling: Labelling, names: Sequence[str], kept: Sequence[int] = ()
    ) -> None:
        self.evidence, self.labelling, self.names = evidence, labelling, names
        outside = blend.outside_logits(evidence, labelling)
        wrong = blend.outside_doubt(outside, labelling)
        self._invented, self._missed = (
            labelling.by_observation(wrong * side) for side in (labelling.classes, ~labelling.classes)
        )
        mistakes = self._invented + self._missed
        # One sample more than there is, so that a lone slip in a tiny observation does not lead the list.
        self._wrong_share = mistakes / (labelling.sizes + 1)
        self._expected = labelling.by_observation(expit(outside)).round().astype(int)

        # Where an observation is wrong as one, its labels would vouch for each other and accuse corrected ones.
        overruled = (self._wrong_share >= STRONGLY_SUSPECT) & (mistakes >= FEWEST_WRONG)
        overruled[list(kept)] = False
        self._overruled = overruled[labelling.observations]
        logits = blend.class_logits(evidence, labelling)
        self.chances = expit(np.where(self._overruled, outside, logits))
        wrong, inside = wrong.clip(1e-9, 1 - 1e-9), blend.objections(logits, labelling)
        self.objections = np.where(self._overruled, logit(wrong), inside)
        self.novelty = blend.novelty(evidence, labelling)
        weighed = np.where(self._overruled, logit(OBSERVATION_TRUST * wrong), inside)
        self.doubt = blend.sample_doubt(np.column_stack([weighed, self.novelty]))

        rows = evidence.neighbours[:, ANYWHERE]
        usable = (rows >= 0) & labelling.known[rows]
        self._neighbours = usable.sum(1)
        self._neighbours_with = (labelling.classes[rows] & usable[..., None]).sum(1)
        self._sizes = labelling.sizes[:, 0].astype(int)
        self._carriers = labelling.by_observation(labelling.classes.astype(np.float64)).astype(int)
        self._label = cache(lambda columns: Label.of(names[column] for column in columns))

    def suspect(self, row: int) -> Finding:
        """For a labelled sample. If it is in doubt, the suggestion is the likeliest label other than its own."""
        doubt, objections, given = float(self.doubt[row]), self.objections[row], self.labelling.classes[row]
        if doubt < WORTH_A_LOOK:
            return Finding(doubt, self._as_label(given), "Little speaks against its label.")
        if self.novelty[row] > objections.max(initial=-np.inf):
            return Finding(doubt, None, self._with_flatline(row, NOVEL))
        worst, flipped = int(objections.argmax()), objections > 0
        flipped[worst] = True
        # One class is often mistaken for another, so the other half of such a swap needs less proof.
        flipped |= (given != given[worst]) & (np.abs(given - self.chances[row]) > 0.75)
        columns = sorted(flipped.nonzero()[0], key=lambda column: -objections[column])
        reason = " ".join(self._about(row, column) for column in columns[:2])
        return Finding(doubt, self._as_label(given ^ flipped), self._with_flatline(row, reason))

    def suggest(self, row: int) -> Finding:
        """For an unlabelled sample."""
        anomaly, present = float(self.evidence.anomaly[row]), self.chances[row] > 0.5
        if present.any():
            reason = " ".join(self._about(row, column) for column in present.nonzero()[0][:2])
        elif anomaly > CLEARLY_ANOMALOUS:
            return Finding(anomaly, None, self._with_flatline(row, NOVEL))
        else:
            reason = "It looks like the normal samples."
        return Finding(anomaly, self._as_label(present), self._with_flatline(row, reason))

    def observations(self, names: Sequence[str]) -> list[ObservationFinding]:
        """Each observation that has labels, judged from the others alone."""
        if not self.names or np.count_nonzero(self._sizes) < 2:
            return []
        findings = []
        for row in np.flatnonzero(self._sizes).tolist():
            column = int(self._wrong_share[row].argmax())
            share = float(self._wrong_share[row, column])
            lacking = bool(self._missed[row, column] > self._invented[row, column])
            reason = self._verdict(row, column)
            findings.append(ObservationFinding(names[row], share, self.names[column], lacking, reason))
        return findings

    def limits(self) -> list[str]:
        """What could not be judged with these labels."""
        labelling, notes = self.labelling, []
        if not labelling.known.any():
            return ["Nothing is labelled yet, so samples are only ranked by how unusual they are."]
        if (normals := int(labelling.normal.sum())) < FEWEST_NORMALS:
            notes.append(
                f"With only {count(normals, 'normal label')}, other samples had to stand in for normal."
            )
        totals = self._carriers.sum(0)
        if rare := self._named(totals <= blend.FEWEST_EXAMPLES):
            notes.append(f"There are too few examples to judge {rare}.")
        if np.count_nonzero(self._sizes) < 2:
            notes.append("Only one observation has labels, so none can be judged as a whole.")
        elif lone := self._named(
            (totals > blend.FEWEST_EXAMPLES) & (totals - self._carriers.max(0) < blend.FEWEST_EXAMPLES)
        ):
            notes.append(
                f"One observation holds nearly every example of {lone}, so no other can vouch for it."
            )
        return notes

    def _verdict(self, observation: int, column: int) -> str:
        labels = count(self._sizes[observation], "label")
        return (
            f"{self._carriers[observation, column]} of its {labels} say {self.names[column]}. "
            f"Going by the other observations, about {self._expected[observation, column]} should."
        )

    def _about(self, row: int, column: int) -> str:
        labelling = self.labelling
        chance = f"{min(max(self.chances[row, column], 0.01), 0.99):.0%}"
        opening = "Looks like" if self.chances[row, column] > 0.5 else "Little sign of"
        claim, observation = f"{opening} {self.names[column]} ({chance}).", labelling.observations[row]
        if self._overruled[row, column]:
            return f"{claim} Its whole observation is suspect: {self._verdict(observation, column)}"
        witnesses = []
        if neighbours := self._neighbours[row]:
            carriers = self._neighbours_with[row, column] or "none"
            witnesses.append(f"{carriers} of its {count(neighbours, 'nearest neighbour')}")
        if others := self._sizes[observation] - labelling.known[row]:
            carriers = self._carriers[observation, column] - labelling.classes[row, column] or "none"
            witnesses.append(f"{carriers} of {count(others, 'other')} in its observation")
        return f"{claim} That label is on {', and on '.join(witnesses)}." if witnesses else claim

    def _with_flatline(self, row: int, reason: str) -> str:
        evidence = self.evidence.flatline[row]
        finding = evidence.argmax()
        return f"{reason} It has {FINDINGS[finding]}." if evidence[finding] > CLEARLY_ANOMALOUS else reason

    def _as_label(self, classes: Mask) -> Label:
        return self._label(tuple(classes.nonzero()[0].tolist()))

    def _named(self, columns: Mask) -> str:
        return some(self.names[column] for column in np.flatnonzero(columns).tolist())
