#include "models/core/counter.h"

#include "models/core/snapshot.h"
#include "models/core/text.h"

namespace twinbed {

Finding::Finding(Scope* scope, std::string code, std::string doc)
    : Declaration(scope, std::move(code), std::move(doc)),
      occurrences_(scope, "finding." + replace_all(name(), "-", "_"), 32, "Occurrences so far") {}

void Counter::show(Snapshot& snapshot) { snapshot.counts(value_); }

void Finding::show(Snapshot& snapshot) {
    snapshot.counts(count_);
    snapshot.same(occurrences_.recorded() ? count_ : 0, "raises findings, which a waveform counts one by one");
}

}  // namespace twinbed
