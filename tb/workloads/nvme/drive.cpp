#include "tb/workloads/nvme/drive.h"

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::nvme {
namespace {

constexpr std::int64_t extent_alignment = 1_MiB;

}  // namespace

Drive::Drive(Ssd& ssd, Host& host)
    : PcieDevice(ssd.endpoint(), ssd.bar(), {}, host, {ssd.path(), {}, {}, Ssd::bar_size, {}, {}}),
      ssd_(ssd),
      whole_{this, ssd.path(), 0, ssd.traits().size(), true},
      extents_(0, whole_.size, extent_alignment) {
    describe("bar0", 0, ssd.registers());
}

Driver& Drive::driver() {
    if (!driver_) driver_ = std::make_unique<Driver>(ssd_, *this, host());
    return *driver_;
}

File& Drive::file(const std::string& name, std::int64_t size) {
    const auto [entry, is_new] = files_.try_emplace(name, File{this, name});
    File& file = entry->second;
    if (!is_new && size <= file.size) return file;
    if (!is_new) extents_.free(file.start);
    const std::optional<std::uint64_t> start = size > whole_.size ? std::nullopt : extents_.allocate(size);
    if (!start) {
        throw InputError(
            fmt::format("the file '{}' ({}) does not fit on {}, where {} of {} is taken; make it smaller, or raise {}",
                        name, format_size(size), ssd_.path(), format_size(extents_.taken()), format_size(whole_.size),
                        ssd_.traits().capacity.path()));
    }
    file.start = static_cast<std::int64_t>(*start);
    file.size = size;
    return file;
}

File& Drive::existing_file(const std::string& name) {
    if (const auto found = files_.find(name); found != files_.end()) return found->second;
    std::vector<std::string> names;
    names.reserve(files_.size());
    for (const auto& entry : files_) names.push_back(entry.first);
    throw InputError(fmt::format("no earlier step puts a file '{}' on {}; {}", name, ssd_.path(),
                                 names.empty() ? "load or write it first" : suggest(name, names)));
}

std::unique_ptr<Device> attach_drive(Model& model, Host& host) {
    auto* ssd = dynamic_cast<Ssd*>(&model);
    return ssd ? std::make_unique<Drive>(*ssd, host) : nullptr;
}

}  // namespace twinbed::nvme
