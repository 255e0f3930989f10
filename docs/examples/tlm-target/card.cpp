// Puts that target on a PCIe card, which YAML can name.

#include "gcd.h"
#include "models/core/kernel_time.h"
#include "models/pcie/tlm_card.h"

namespace twinbed {
namespace {

class GcdCard final : public pcie::TlmCard {
public:
    explicit GcdCard(const sc_core::sc_module_name& name) : TlmCard(name, 4_KiB) { attach(gcd.socket); }

private:
    Param<Time> step{this, "step", 1_us, "The time of an access, and of a division", between(1_ns, 1_s)};
    Gcd gcd{"gcd", to_kernel(*step)};
};

const Models::Add<GcdCard> gcd_card_model{"gcd_card", "A card that finds greatest common divisors"};

}  // namespace
}  // namespace twinbed
