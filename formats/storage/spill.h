#pragma once

#include "formats/storage/file.h"

#include <mutex>

namespace parts {

/// Records that stay in memory up to a bound and go to a scratch file past it. Threads may share it.
class Spill {
public:
    struct Record {
        uint64_t offset = 0;
        uint64_t size = 0;
    };

    Spill(std::string path, size_t memory_bytes) : path_(std::move(path)), memory_bytes_(memory_bytes) {}
    Spill(const Spill&) = delete;
    Spill& operator=(const Spill&) = delete;
    /// Removes the file.
    ~Spill();

    Record add(std::string_view bytes);
    /// Replaces the content of `out`. All adding has ended.
    void read(Record record, Bytes& out) const;

private:
    std::string path_;
    size_t memory_bytes_;
    std::mutex adding_;
    Bytes head_;
    std::unique_ptr<OutputFile> tail_;
    std::unique_ptr<InputFile> tail_reader_;
};

} // namespace parts
