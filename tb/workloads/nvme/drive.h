#pragma once

#include "tb/workloads/nvme/driver.h"
#include "tb/workloads/pcie_device.h"
#include "tb/workloads/workload.h"

namespace twinbed::nvme {

class Drive;

/// A whole drive, or a file on it. A file is one extent, and the file system's metadata costs no I/O.
struct File {
    Drive* drive = nullptr;
    std::string name;
    std::int64_t start = 0;
    std::int64_t size = 0;
    bool is_device = false;
};

/// An SSD as its host has it: with registers, a driver and files.
class Drive final : public PcieDevice {
public:
    Drive(Ssd& ssd, Host& host);

    /// Of an SSD of the platform.
    static Drive& of(Lab& lab, const Ssd& ssd) { return dynamic_cast<Drive&>(lab.device(ssd.path())); }

    Ssd& ssd() const { return ssd_; }

    /// It is made at the first call, which has to come before the run. Without one, a scenario has the registers to
    /// itself.
    Driver& driver();

    File& whole() { return whole_; }

    /// The file of this name, which is made or grown to have at least this size. Only before the run, because it may
    /// move. Throws InputError if the drive is full.
    File& file(const std::string& name, std::int64_t size);

    /// Throws InputError if there is none.
    File& existing_file(const std::string& name);

    bool reaches(const Device& other) const override { return other.metadata().name == machine().path(); }

private:
    Ssd& ssd_;
    std::unique_ptr<Driver> driver_;
    File whole_;
    std::map<std::string, File> files_;
    Allocator extents_;
};

/// Null if the model is no SSD.
std::unique_ptr<Device> attach_drive(Model& model, Host& host);

}  // namespace twinbed::nvme
