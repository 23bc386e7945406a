# Compiles Verilator's output in two halves, side by side. Verilator's own rules would make one
# unit of it, or else hundreds that each read the same large headers.
include Vcsa_test_bench.mk

simulation: fast.o slow.o $(VK_GLOBAL_OBJS)
	$(LINK) $(LDFLAGS) $^ $(LDLIBS) -o $@

fast.cpp: $(VM_FAST:=.cpp)
	cat $^ >$@

slow.cpp: $(VM_SLOW:=.cpp)
	cat $^ >$@
