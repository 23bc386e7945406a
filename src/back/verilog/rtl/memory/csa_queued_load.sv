// The accesses that wait at one load of a load-store queue. It searches the earlier stores for the
// latest one with the address of its oldest access.
module csa_queued_load #(
    parameter int STORES = 1,
    parameter int IN_FLIGHT = 64
) (
    input  logic                                    clock,
    input  logic                                    reset,
    input  logic                                    issue,
    input  csa_pkg::access_t                        issued,
    input  logic                                    grant,
    // It has the value of the matching store, if there is one.
    output csa_pkg::access_t                        granted,
    output logic                                    is_waiting,
    output logic                                    may_go,
    // An entry's age is its distance from the queue's oldest entry.
    input  logic [                            31:0] age,
    // Each access of a store that may be in the queue has one bit or field of these.
    input  logic [                   STORES*32-1:0] store_ages,
    input  logic [                      STORES-1:0] is_issued,
    input  logic [                      STORES-1:0] is_given_up,
    input  logic [                      STORES-1:0] has_address,
    input  logic [STORES*csa_pkg::ADDRESS_BITS-1:0] addresses,
    input  logic [                   STORES*64-1:0] values
);
  localparam int ADDRESS_BITS = csa_pkg::ADDRESS_BITS;

  csa_pkg::access_t oldest;
  logic uses_memory;
  csa_waiting_accesses #(.IN_FLIGHT(IN_FLIGHT)) waiting (
      .clock, .reset, .issue, .issued, .grant, .is_waiting, .oldest, .uses_memory
  );

  logic [ADDRESS_BITS-1:0] address;
  logic all_are_known, has_match, match_is_issued, is_earlier, is_match;
  logic [31:0] match_age;
  logic [63:0] match_value;
  assign address = oldest.address;

  always_comb begin
    all_are_known = 1'b1;
    has_match = 1'b0;
    match_is_issued = 1'b0;
    match_age = 0;
    match_value = 0;
    for (int i = 0; i < STORES; i++) begin
      is_earlier = store_ages[32*i+:32] < age && !is_given_up[i];
      is_match = is_earlier && addresses[ADDRESS_BITS*i+:ADDRESS_BITS] == address;
      if (is_earlier && !has_address[i]) all_are_known = 1'b0;
      if (is_match && store_ages[32*i+:32] >= match_age) begin
        has_match = 1'b1;
        match_is_issued = is_issued[i];
        match_age = store_ages[32*i+:32];
        match_value = values[64*i+:64];
      end
    end
  end

  assign may_go = !uses_memory || (all_are_known && (match_is_issued || !has_match));

  always_comb begin
    granted = oldest;
    if (uses_memory && has_match) begin
      granted.uses_memory = 1'b0;
      granted.data = match_value;
    end
  end
endmodule
