# First: . PREFIX/share/hodo/setup-env.sh
PAPI := $(shell pkg-config --cflags --libs papi)

all: faults regions

faults: faults.c
	$(CC) -O2 $< $(PAPI) -o $@

regions: regions.f90
	gfortran -O2 $< $(PAPI) -o $@
