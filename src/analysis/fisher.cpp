#include "analysis/fisher.h"

#include <boost/math/distributions/hypergeometric.hpp>

namespace pqshake::analysis {

double compute_fisher_p_value(EventRate sample, EventRate control) {
  // The least count that the margins allow. Boost rejects an argument below it.
  if (sample.event_count == 0 || control.event_count == control.trial_count) return 1;
  const boost::math::hypergeometric distribution(sample.event_count + control.event_count, sample.trial_count,
                                                 sample.trial_count + control.trial_count);
  return cdf(complement(distribution, sample.event_count - 1));
}

}  // namespace pqshake::analysis
