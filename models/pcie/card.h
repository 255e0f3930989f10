#pragma once

#include "models/core/model.h"
#include "models/core/registers.h"
#include "models/pcie/endpoint.h"

namespace twinbed::pcie {

/// A PCIe card with one bank of registers in its BAR. Steps and workloads reach them with no driver of their own.
class Card : public Model {
public:
    explicit Card(const sc_core::sc_module_name& name, const Endpoint::Kind& kind = {.ability = {3, 8}});

    Endpoint& endpoint() { return endpoint_; }
    std::uint64_t bar() const { return bar_; }
    const RegisterBank& bank() const { return *bank_; }
    const std::string& bank_name() const { return bank_name_; }

protected:
    /// The constructor calls this once. The registers then have the names CARD.`name`.REGISTER.
    void expose(RegisterBank& bank, std::string name = "bar");

    void wired() override;

private:
    Endpoint endpoint_;
    Initiator to_bank_{"bar"};
    RegisterBank* bank_ = nullptr;
    std::string bank_name_;
    std::uint64_t bar_ = 0;
};

}  // namespace twinbed::pcie
