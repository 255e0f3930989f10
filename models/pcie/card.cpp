#include "models/pcie/card.h"

namespace twinbed::pcie {

Card::Card(const sc_core::sc_module_name& name, const Endpoint::Kind& kind) : Model(name), endpoint_(this, kind) {}

void Card::expose(RegisterBank& bank, std::string name) {
    bank_ = &bank;
    bank_name_ = std::move(name);
    to_bank_.bind(bank.socket());
}

void Card::wired() {
    if (!bank_) throw InputError(path() + " has no registers; call expose() in its model's constructor");
    bar_ = endpoint_.add_bar(bank_->window(), to_bank_);
}

}  // namespace twinbed::pcie
