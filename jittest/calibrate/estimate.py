"""How often the decisions in some strata are wrong, from labels that may be spread unevenly.

With even labels the bounds are Clopper-Pearson's. With uneven ones they are those of the largest
even sample that the labels contain: the thinnest stratum sets how many rows one label stands for,
and the labels of denser strata count for that much less. The weighted count then varies no more
than the binomial count that stands in for it. The usual "effective sample size" is not safe
here, since it trusts a thin stratum in which no error has turned up yet.

Rows that no label stands for count as wrong in the upper bound and as right in the lower.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from jittest.calibrate.strata import Stratum
from jittest.core.stats import lower_bound, upper_bound

# With no error seen, an upper bound comes to about this many labels' worth of rows. So lowering
# that worth pays for as long as it leaves rows uncovered behind fewer labels than this.
_LABELS_IN_A_BOUND = 5


@dataclass(frozen=True)
class Estimate:
    strata: Sequence[Stratum]

    @property
    def rows(self) -> int:
        return sum(stratum.rows for stratum in self.strata)

    @property
    def labelled(self) -> int:
        return sum(stratum.labelled for stratum in self.strata)

    @property
    def wrong(self) -> int:
        return sum(stratum.wrong for stratum in self.strata)

    @property
    def with_labels(self) -> Estimate:
        return Estimate([stratum for stratum in self.strata if stratum.labelled])

    @property
    def error_rate(self) -> float:
        """This and the other means are over the strata that have labels. One must."""
        return self._mean([stratum.wrong for stratum in self.strata])

    @property
    def confidence(self) -> float:
        return self._mean([stratum.confidence for stratum in self.strata])

    @property
    def brier(self) -> float:
        return self._mean([stratum.squared_error for stratum in self.strata])

    def error_bounds(self, risk: float) -> tuple[float, float]:
        """Each of the two fails with a chance of at most `risk`."""
        if not self.labelled:
            return 0.0, 1.0
        cap = self._rows_per_label()
        covered = sum(min(Fraction(one.rows), one.labelled * cap) for one in self.strata)
        wrong = sum(
            stratum.wrong * min(Fraction(stratum.rows, stratum.labelled) / cap, Fraction(1))
            for stratum in self.with_labels.strata
        )
        n = math.floor(covered / cap)
        low = lower_bound(math.floor(wrong * n * cap / covered), n, risk)
        high = upper_bound(min(math.ceil(wrong), n), n, risk)
        share = float(covered / self.rows)
        return share * low, min(1.0, share * high + (1 - share))

    def accuracy_bounds(self, risk: float) -> tuple[float, float]:
        low, high = self.error_bounds(risk)
        return 1 - high, 1 - low

    def _mean(self, sums: Sequence[float]) -> float:
        pairs = zip(self.strata, sums, strict=True)
        weighted = sum(total * stratum.weight for stratum, total in pairs if stratum.labelled)
        return min(1.0, max(0.0, weighted / self.with_labels.rows))  # rounding may stray outside

    def _rows_per_label(self) -> Fraction:
        """The thinnest stratum's weight, unless the strata above some lower weight hold so few
        labels that it costs less to give up on part of their rows. The choice must not depend on
        what the labels say."""
        labels = 0
        for stratum in sorted(self.with_labels.strata, key=lambda one: one.weight, reverse=True):
            labels += stratum.labelled
            if labels >= _LABELS_IN_A_BOUND:
                break
        return Fraction(stratum.rows, stratum.labelled)
