#include "tb/workloads/mcu/elf_file.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <span>

#include <cxxabi.h>
#include <fmt/core.h>
#include <libelf.h>

#include "models/core/error.h"
#include "models/core/quantity.h"
#include "models/core/text.h"
#include "platforms/inputs.h"
#include "tb/os/text_file.h"

namespace twinbed::mcu {
namespace {

constexpr std::int64_t largest_elf = 1_GiB;
constexpr std::size_t most_segments = 256;
constexpr std::size_t longest_name = 200;

/// Names come from a file, and go to terminals and waveforms.
std::string function_name(const char* symbol) {
    std::string name(std::string_view(symbol).substr(0, longest_name));
    if (name.starts_with("_Z")) {
        const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                           std::free);
        if (plain) name = std::string_view(plain.get()).substr(0, longest_name);
    }
    return printable(name);
}

std::string machine_name(int machine) {
    switch (machine) {
        case EM_386: return "x86";
        case EM_X86_64: return "x86-64";
        case EM_ARM: return "Arm";
        case EM_AARCH64: return "AArch64";
        default: return fmt::format("the machine {}", machine);
    }
}

class ElfReader {
public:
    explicit ElfReader(const std::filesystem::path& path) : path_(path.string()) {
        const std::int64_t size = size_of_input(path);
        if (size > largest_elf)
            refuse(fmt::format("is larger than the limit of {}; strip it", format_size(largest_elf)));
        if (!read_start_of(path, SELFMAG).starts_with(ELFMAG))
            refuse("is no ELF file; give the firmware as the linker wrote it");
        image_.resize(size);
        std::ifstream(path, std::ios::binary).read(image_.data(), size);
        check_header();
    }

    ElfFile read() {
        read_sections();
        read_segments();
        return std::move(file_);
    }

private:
    struct Label {
        Program::Function function;
        bool is_sized;
        bool is_global;
    };

    [[noreturn]] void refuse(const std::string& message) const { throw InputError({path_}, message); }
    [[noreturn]] void refuse_damage(const char* part) const {
        refuse(fmt::format("is truncated or damaged in {}; build or copy it again", part));
    }
    bool holds(std::uint64_t offset, std::uint64_t size) const { return offset + size <= image_.size(); }

    /// libelf hands out pointers into the image, however they are aligned.
    bool holds_table(std::uint64_t offset, std::uint64_t size) const { return holds(offset, size) && offset % 4 == 0; }

    void check_header() {
        if (!holds(0, sizeof(Elf32_Ehdr))) refuse_damage("its header");
        if (image_[EI_DATA] != ELFDATA2LSB) refuse("is for a big-endian machine; build it for RV32");
        const int machine = static_cast<std::uint8_t>(image_[18]) | static_cast<std::uint8_t>(image_[19]) << 8;
        if (machine != EM_RISCV)
            refuse(fmt::format(
                "is for {}, not RISC-V; build it with riscv64-unknown-elf-gcc -march=rv32imafdc -mabi=ilp32d",
                machine_name(machine)));
        if (image_[EI_CLASS] != ELFCLASS32) refuse("is for RV64; build it with -march=rv32imafdc -mabi=ilp32d");
        elf_version(EV_CURRENT);
        elf_.reset(elf_memory(image_.data(), image_.size()));
        header_ = elf_ ? elf32_getehdr(elf_.get()) : nullptr;
        if (!header_) refuse_damage("its header");
        if (header_->e_type != ET_EXEC) refuse("is an object file or a shared one; link it into a static executable");
        if (!holds_table(header_->e_shoff, header_->e_shnum * sizeof(Elf32_Shdr)))
            refuse_damage("its table of sections");
        file_.program.entry = header_->e_entry;
        if (header_->e_entry % 2 != 0) refuse_damage("its entry point");
    }

    void read_sections() {
        for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section));) {
            const Elf32_Shdr* header = elf32_getshdr(section);
            if (!header || (header->sh_type != SHT_NOBITS && !holds(header->sh_offset, header->sh_size)))
                refuse_damage("its sections");
            if (header->sh_type == SHT_SYMTAB) read_symbols(section, *header);
            if ((header->sh_flags & SHF_ALLOC) == 0) continue;
            const char* name = elf_strptr(elf_.get(), header_->e_shstrndx, header->sh_name);
            file_.sections.push_back({name ? name : "", header->sh_size});
            if (header->sh_size > 0) first_contents_ = std::min(first_contents_, header->sh_offset);
        }
    }

    void read_segments() {
        const Elf32_Phdr* table =
            holds_table(header_->e_phoff, header_->e_phnum * sizeof(Elf32_Phdr)) ? elf32_getphdr(elf_.get()) : nullptr;
        if (!table || header_->e_phnum > most_segments) refuse_damage("its table of segments");
        for (const Elf32_Phdr& segment : std::span(table, header_->e_phnum)) {
            if (segment.p_type == PT_INTERP)
                refuse("needs a dynamic loader, as for Linux; link it as bare-metal firmware");
            if (segment.p_type == PT_LOAD) add_segment(segment);
        }
        if (file_.program.segments.empty()) refuse("has nothing to load; check its linker script");
    }

    void add_segment(const Elf32_Phdr& segment) {
        if ((segment.p_filesz > 0 && !holds(segment.p_offset, segment.p_filesz)) || segment.p_filesz > segment.p_memsz)
            refuse_damage("its segments");
        // A linker's own script puts the file's headers before the code, where there may be no memory.
        const bool has_headers = segment.p_offset == 0 && !file_.sections.empty();
        const std::uint32_t skipped = has_headers ? std::min(first_contents_, segment.p_filesz) : 0;
        // What start-up code is to copy elsewhere brings no zeros with it.
        const std::int64_t size = segment.p_paddr == segment.p_vaddr ? segment.p_memsz : segment.p_filesz;
        if (size == skipped) return;
        const std::string_view bytes =
            segment.p_filesz == 0
                ? ""
                : std::string_view(image_).substr(segment.p_offset + skipped, segment.p_filesz - skipped);
        if ((loaded_ += std::ssize(bytes)) > largest_elf) refuse_damage("its segments");
        file_.program.segments.push_back({segment.p_paddr + skipped, size - skipped, {bytes.begin(), bytes.end()}});
    }

    void read_symbols(Elf_Scn* section, const Elf32_Shdr& header) {
        const Elf_Data* data = elf_getdata(section, nullptr);
        if (!data || !holds_table(header.sh_offset, header.sh_size)) refuse_damage("its symbols");
        std::vector<Label> labels;
        for (const Elf32_Sym& symbol :
             std::span(static_cast<const Elf32_Sym*>(data->d_buf), data->d_size / sizeof(Elf32_Sym))) {
            const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
            if (!name || *name == '\0' || symbol.st_shndx == SHN_UNDEF) continue;
            note_landmark(name, symbol.st_value);
            if (std::optional<Label> label = as_label(name, symbol)) labels.push_back(std::move(*label));
        }
        keep_functions(labels);
    }

    void note_landmark(std::string_view name, std::uint32_t address) {
        Program& program = file_.program;
        if (name == "tohost") program.tohost = address;
        if (name == "fromhost") program.fromhost = address;
        if (name == "_heap_start" || name == "__heap_start" ||
            ((name == "_end" || name == "end") && !program.heap_start))
            program.heap_start = address;
    }

    /// Assembly often gives its functions neither type nor size. They reach to the end of their section, or to the
    /// next.
    std::optional<Label> as_label(const char* name, const Elf32_Sym& symbol) const {
        const int type = ELF32_ST_TYPE(symbol.st_info);
        const Elf32_Shdr* section =
            symbol.st_shndx < SHN_LORESERVE ? elf32_getshdr(elf_getscn(elf_.get(), symbol.st_shndx)) : nullptr;
        if (!section || (section->sh_flags & SHF_EXECINSTR) == 0 || (type != STT_FUNC && type != STT_NOTYPE) ||
            *name == '$' || *name == '.')
            return std::nullopt;
        const std::int64_t end = symbol.st_size > 0 ? std::int64_t{symbol.st_value} + symbol.st_size
                                                    : std::int64_t{section->sh_addr} + section->sh_size;
        if (end <= symbol.st_value) return std::nullopt;
        return Label{{symbol.st_value, end, function_name(name)},
                     symbol.st_size > 0,
                     ELF32_ST_BIND(symbol.st_info) != STB_LOCAL};
    }

    void keep_functions(std::vector<Label>& labels) {
        std::ranges::stable_sort(labels, {}, [](const Label& label) {
            return std::tuple(label.function.start, !label.is_sized, !label.is_global);
        });
        std::vector<Program::Function>& functions = file_.program.functions = {};
        std::int64_t taken_to = 0;
        for (Label& label : labels) {
            if (label.function.start < taken_to) continue;
            if (!functions.empty())
                functions.back().end = std::min<std::int64_t>(functions.back().end, label.function.start);
            taken_to = label.is_sized ? label.function.end : label.function.start + std::int64_t{1};
            functions.push_back(std::move(label.function));
        }
    }

    std::string path_;
    std::string image_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
    const Elf32_Ehdr* header_ = nullptr;
    std::uint32_t first_contents_ = UINT32_MAX;
    std::int64_t loaded_ = 0;
    ElfFile file_;
};

}  // namespace

ElfFile read_elf(const std::filesystem::path& path) { return ElfReader(path).read(); }

}  // namespace twinbed::mcu
