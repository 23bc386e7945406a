// The accesses that wait at one port for their grants. One can be granted in the cycle of its
// issue.
module csa_waiting_accesses #(
    parameter int IN_FLIGHT = 64
) (
    input  logic             clock,
    input  logic             reset,
    input  logic             issue,
    input  csa_pkg::access_t issued,
    input  logic             grant,
    output logic             is_waiting,
    output csa_pkg::access_t oldest,
    output logic             uses_memory
);
  logic [$clog2(IN_FLIGHT+1)-1:0] count;

  csa_waiting_queue #(.WIDTH(csa_pkg::ACCESS_BITS), .DEPTH(IN_FLIGHT)) queue (
      .clock, .reset, .push(issue), .pushed(issued), .pop(grant), .count, .oldest
  );

  assign is_waiting = count != 0;
  assign uses_memory = oldest.uses_memory;
endmodule
