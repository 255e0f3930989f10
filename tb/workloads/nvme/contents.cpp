#include <fstream>

#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "platforms/inputs.h"
#include "tb/output/files.h"
#include "tb/workloads/nvme/drive.h"

// Steps that put bytes on a drive and take them off, outside the simulated time.

namespace twinbed::nvme {
namespace {

constexpr std::int64_t contents_chunk = 1_MiB;

class Contents : public Workload {
public:
    using Workload::Workload;

protected:
    Drive& find_drive() { return Drive::of(*lab, lab->model<Ssd>(ssd, "SSD")); }

    void require_inside(std::int64_t size) const {
        if (*offset + size > place->size)
            offset.refuse(fmt::format("{} bytes from byte {} on go beyond {}, which has {}; stay within it", size,
                                      *offset, place->name, place->size));
    }

    /// Visits the address on the drive, and a buffer, for each piece of `size` bytes.
    void for_each_chunk(std::int64_t size,
                        const std::function<void(std::uint64_t, std::span<std::uint8_t>)>& visit) const {
        std::vector<std::uint8_t> chunk;
        for (std::int64_t done = 0; done < size && !interrupt_requested(); done += contents_chunk) {
            chunk.resize(std::min(contents_chunk, size - done));
            visit(place->start + *offset + done, chunk);
        }
    }

    Param<std::string> name{this, "name", "", "A file on the drive; without one, the drive itself"};
    Param<Bytes> offset{this, "offset", 0_B, "Where in that the bytes start", between(0_B, 262'144_GiB)};
    Param<std::string> ssd{this, "ssd", "ssd", "The drive"};
    File* place = nullptr;
};

class Load final : public Contents {
public:
    using Contents::Contents;

private:
    Param<std::string> file{this, "file", "", "The file whose bytes are loaded"};
    std::int64_t size = 0;

    void prepare() override {
        if (file->empty()) file.refuse("name the 'file' to load");
        size = file.blamed_for([&] { return size_of_input(*file); });
        place = name->empty() ? &find_drive().whole() : &find_drive().file(*name, *offset + size);
        require_inside(size);
    }

    void run() override {
        std::ifstream stream(*file, std::ios::binary);
        for_each_chunk(size, [&](std::uint64_t address, std::span<std::uint8_t> chunk) {
            if (stream.read(reinterpret_cast<char*>(chunk.data()), std::ssize(chunk)))
                place->drive->ssd().data().write(address, chunk);
        });
        if (!stream)
            lab->fail("load-failed", *ssd,
                      fmt::format("{} could not be read to its end. Keep it unchanged during the run.", *file));
    }
};

class Keep final : public Contents {
public:
    using Contents::Contents;

private:
    Param<Bytes> size{this, "size", 0_B, "How many bytes; by default the rest of the file", between(0_B, 262'144_GiB)};
    Param<std::string> to{this, "to", "", "The name in the output folder; by default the file's, or drive.bin"};
    std::function<std::filesystem::path()> output;

    void prepare() override {
        Drive& drive = find_drive();
        place = name->empty() ? &drive.whole() : name.blamed_for([&] { return &drive.existing_file(*name); });
        if (name->empty() && *size == 0) size.refuse("give the 'size' to save, or the 'name' of a file on the drive");
        require_inside(*size);
        const std::string usual = name->empty() ? "drive.bin" : std::filesystem::path(*name).filename().string();
        output = to.blamed_for([&] { return lab->add_output(to->empty() ? usual : *to); });
    }

    void run() override {
        try {
            OutputFile saved(output());
            for_each_chunk(*size == 0 ? place->size - *offset : *size,
                           [&](std::uint64_t address, std::span<std::uint8_t> chunk) {
                               place->drive->ssd().data().read(address, chunk);
                               saved.write({reinterpret_cast<const char*>(chunk.data()), chunk.size()});
                           });
            if (!interrupt_requested()) saved.close();
        } catch (const OutputError& error) {
            lab->fail("save-failed", *ssd, error.what());
        }
    }
};

const Workloads::Add<Load> load_step{"nvme.load", "Puts a file's bytes on a drive, in no simulated time"};
const Workloads::Add<Keep> keep_step{"nvme.save", "Writes what is on a drive to a file, in no simulated time"};

}  // namespace
}  // namespace twinbed::nvme
