#include "models/core/counter.h"

#include "models/core/text.h"

namespace twinbed {

Finding::Finding(Scope* scope, std::string code, std::string doc)
    : Declaration(scope, std::move(code), std::move(doc)),
      occurrences_(scope, "finding." + replace_all(name(), "-", "_"), 32, "Occurrences so far") {}

}  // namespace twinbed
