// Reduces over halves of the world, and then over all of it into a stream. Rank R visits `work` R + 1 times.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <caliper/CollectiveOutputChannel.h>
#include <caliper/MpiChannelManager.h>
#include <caliper/cali.h>

#include <fstream>
#include <iostream>
#include <sstream>

int main(int argc, char **argv) {
    int rank;
    MPI_Comm half;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

    cali::ConfigManager both("spot(output=half%mpi.rank%.cali),event-trace(output=trace%mpi.rank%.cali)");
    cali::ConfigManager odd("runtime-report(region.count,output=odd.txt)");
    cali::MpiChannelManager halves(half), odds(half), nobody(MPI_COMM_NULL);
    halves.add(both);
    odds.add(odd);
    nobody.add(odd);
    const auto world = cali::make_collective_output_channel("runtime-report(region.count)").first;

    halves.start();
    nobody.start();
    world->start();
    if (rank % 2) odds.start();
    for (int visit = 0; visit <= rank; visit++) {
        CALI_CXX_MARK_SCOPE("work");
    }
    halves.stop();
    halves.collective_flush();
    nobody.collective_flush();
    if (rank % 2) odds.collective_flush();
    odd.flush();

    std::ostringstream all;
    world->collective_flush(all, MPI_COMM_WORLD);
    std::cout << all.str();
    if (rank == 2) {
        std::ofstream own("own.txt");
        world->collective_flush(own, MPI_COMM_NULL);
        std::cerr << cali::make_collective_output_channel("event-trace").second + "\n";
    }
    MPI_Comm_free(&half);
    MPI_Finalize();
}
