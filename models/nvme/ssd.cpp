#include "models/nvme/ssd.h"

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/core/simulation.h"

namespace twinbed::nvme {
namespace {

const Models::Add<Ssd> ssd_model{"nvme.ssd", "An NVMe drive: controller, firmware, write buffer and flash"};

constexpr std::uint64_t largest_mps = 4;  // pages of up to 64 KiB

const Field cc_en{"EN", 0};
const Field cc_css{"CSS", 4, 3};
const Field cc_mps{"MPS", 7, 4};
const Field cc_ams{"AMS", 11, 3};
const Field cc_shn{"SHN", 14, 2};
const Field cc_iosqes{"IOSQES", 16, 4};
const Field cc_iocqes{"IOCQES", 20, 4};
const Field aqa_asqs{"ASQS", 0, 12};
const Field aqa_acqs{"ACQS", 16, 12};

std::uint64_t field_of(const Register& reg, const Field& field) { return *reg >> field.shift & low_bits(field.bits); }

Register::Spec with_fields(Register::Spec spec, std::vector<Field> fields) {
    spec.fields = std::move(fields);
    return spec;
}

}  // namespace

Ssd::Ssd(const sc_core::sc_module_name& name)
    : Model(name),
      queues_(
          this, traits_, endpoint_.requester(), bank_,
          {[this](Time now, Job& job) { job.queue == 0 ? admin_.execute(now, job) : io_.execute(now, job); },
           [this](Time now, const std::string& cause) { break_down(now, cause + "; put its queues in pinned memory"); },
           [this](Time now, bool known_queue) { return report_bad_doorbell(now, known_queue); }}),
      configuration_(bank_, 0x14, "CC", "Configuration",
                     {.bits = 24,
                      .fields = {cc_en, cc_css, cc_mps, cc_ams, cc_shn, cc_iosqes, cc_iocqes},
                      .written = [this](Time now, std::uint64_t) { configure(now); }}),
      admin_sizes_(bank_, 0x24, "AQA", "The entries of the admin queues, less one",
                   {.bits = 28, .fields = {aqa_asqs, aqa_acqs}}),
      admin_submissions_(bank_, 0x28, "ASQ", "The address of the admin submission queue", {.bits = 64}),
      admin_completions_(bank_, 0x30, "ACQ", "The address of the admin completion queue", {.bits = 64}) {
    shares_state();
    const auto mask = [this](Time) { return interrupt_mask_; };
    bank_.add(0x00, "CAP", "Capabilities",
              with_fields(Register::shows([this](Time) { return capabilities(); }, 64), {{"MQES", 0, 16},
                                                                                         {"CQR", 16},
                                                                                         {"TO", 24, 8},
                                                                                         {"DSTRD", 32, 4},
                                                                                         {"CSS", 37, 8},
                                                                                         {"MPSMIN", 48, 4},
                                                                                         {"MPSMAX", 52, 4}}));
    bank_.add(0x08, "VS", "Version", Register::constant(nvme_version));
    bank_.add(0x0C, "INTMS", "Sets bits of a mask that MSI-X does not use",
              {.value = mask, .written = [this](Time, std::uint64_t bits) { interrupt_mask_ |= bits; }});
    bank_.add(0x10, "INTMC", "Clears them",
              {.value = mask, .written = [this](Time, std::uint64_t bits) { interrupt_mask_ &= ~bits; }});
    bank_.add(
        0x1C, "CSTS", "Status",
        with_fields(Register::shows([this](Time) { return status(); }), {{"RDY", 0}, {"CFS", 1}, {"SHST", 2, 2}}));
    bank_.add(0x20, "NSSR", "A subsystem reset, which the drive does not have",
              {.access = Register::Access::write_only});
    bank_.add(0x38, "CMBLOC", "It has no memory buffer", Register::constant(0));
    bank_.add(0x3C, "CMBSZ", "The same", Register::constant(0));
    bus_.bind(bank_.socket());
    endpoint_.completer.latency = 200_ns;
    failed_.make_live([this] {
        if (*failed_)
            break_down(Simulation::now(), failed_.path() + " is on; turn that off, and let the driver reset it");
    });
}

std::uint64_t Ssd::capabilities() const {
    constexpr std::uint64_t contiguous_queues_only = 1U << 16;
    constexpr std::uint64_t nvm_commands = std::uint64_t{1} << 37;
    const std::uint64_t half_seconds = ready_time_->ps / (500_ms).ps + 1;
    return (*traits_.entries - 1) | contiguous_queues_only | half_seconds << 24 | nvm_commands | largest_mps << 52;
}

std::uint64_t Ssd::status() const { return (ready_ ? 1 : 0) | (fatal_ ? 2 : 0) | static_cast<int>(shutdown_) << 2; }

void Ssd::configure(Time now) {
    admin_.entry_sizes_set = std::size_t{1} << field_of(configuration_, cc_iosqes) == sizeof(Command) &&
                             std::size_t{1} << field_of(configuration_, cc_iocqes) == sizeof(Completion);
    const bool enables = field_of(configuration_, cc_en) != 0;
    if (std::exchange(enabled_, enables) != enables) enables ? enable(now) : reset(now);
    if (field_of(configuration_, cc_shn) != 0 && shutdown_ == Shutdown::none) shut_down(now);
}

void Ssd::enable(Time now) {
    shutdown_ = Shutdown::none;
    fatal_ = false;
    if (*failed_) return failed_.change("on");
    if (const char* fault = fault_in_configuration()) return break_down(now, fault);
    mover_.page_size = smallest_page << field_of(configuration_, cc_mps);
    admin_pair_ = {{{*admin_submissions_ & -smallest_page, static_cast<int>(field_of(admin_sizes_, aqa_asqs)) + 1},
                    {*admin_completions_ & -smallest_page, static_cast<int>(field_of(admin_sizes_, aqa_acqs)) + 1}}};
    start_up_.set((now + *ready_time_).ps);
}

const char* Ssd::fault_in_configuration() const {
    if (field_of(configuration_, cc_css) != 0) return "it has only the NVM commands; set CC.CSS to 0";
    if (field_of(configuration_, cc_ams) != 0) return "it has only round robin; set CC.AMS to 0";
    if (field_of(configuration_, cc_mps) > largest_mps) return "its pages are too large; keep CC.MPS within CAP.MPSMAX";
    if (field_of(admin_sizes_, aqa_asqs) == 0 || field_of(admin_sizes_, aqa_acqs) == 0)
        return "an admin queue has fewer than 2 entries; write AQA before CC.EN";
    return nullptr;
}

void Ssd::become_ready(Cycle /*now*/) {
    const auto& [submissions, completions] = admin_pair_;
    queues_.add_completions(0, completions.base, completions.size, 0);
    queues_.add_submission(0, submissions.base, submissions.size, 0);
    ready_ = true;
}

void Ssd::stop(Time now) {
    start_up_.cancel();
    queues_.reset(now);
    admin_.reset(now);
}

void Ssd::reset(Time now) {
    stop(now);
    ready_ = fatal_ = false;
    shutdown_ = Shutdown::none;
}

void Ssd::shut_down(Time now) {
    shutdown_ = Shutdown::in_progress;
    io_.flush(now, [this](Time) {
        if (shutdown_ == Shutdown::in_progress) shutdown_ = Shutdown::done;
    });
}

void Ssd::break_down(Time now, const std::string& cause) {
    stop(now);
    fatal_ = true;
    failure_.raise(
        now, [&] { return fmt::format("The controller set CSTS.CFS and dropped its commands, because {}.", cause); });
}

bool Ssd::report_bad_doorbell(Time now, bool known_queue) {
    constexpr std::uint8_t invalid_register = 0;
    constexpr std::uint8_t invalid_value = 1;
    if (fatal_) return false;
    if (ready_) admin_.report_error(now, known_queue ? invalid_value : invalid_register);
    return true;
}

}  // namespace twinbed::nvme
