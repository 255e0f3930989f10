#include "models/core/ledger.h"

#include "models/core/text.h"

namespace twinbed {

Drop::Drop(Scope* scope, const std::string& code, const std::string& doc)
    : Counter(scope, "drop_" + replace_all(code, "-", "_"), doc), finding_(scope, code, doc) {}

}  // namespace twinbed
