#include "backend/tcp/tcp_source.h"

#include "os/kernel.h"
#include "tls/environment.h"

namespace pqshake::tcp {

Environment TcpSource::describe_environment() const {
  Environment environment = tls::describe_environment(cells_);
  environment.append_range(os::describe_kernel());
  return environment;
}

void TcpSource::measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) {
  run_job({cells_, {blocks.begin(), blocks.end()}, options_}, [&](std::vector<Sample> samples) {
    std::vector<SampleRecord> records;
    records.reserve(samples.size());
    for (Sample& sample : samples) {
      const SampleFacts facts = get_sample_facts(sample);
      records.push_back({std::move(sample), facts});
    }
    return receiver(std::move(records));
  });
}

}  // namespace pqshake::tcp
