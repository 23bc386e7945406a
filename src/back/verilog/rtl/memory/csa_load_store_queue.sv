// A load-store queue: orders the accesses of a loop by comparing their addresses.
//
// Access n of the member at position P is entry n * MEMBERS + P. The queue holds ENTRIES entries
// from the oldest that has not left. In each cycle, the oldest access of each member may go:
//
// - one that is given up, at once;
// - a store, once every earlier entry has left;
// - a load, once every earlier store is given up or has an address. If one has the load's address,
//   the load waits until the latest such store is issued, and takes its value.
//
// Port i has bit or field i of each vector. The members come first, in the order of their
// positions, and then the announces in that of their stores.
module csa_load_store_queue #(
    parameter int MEMBERS = 2,
    parameter int STORES = 1,
    parameter logic [MEMBERS-1:0] IS_STORE = 2,
    parameter int ENTRIES = 32,
    parameter int IN_FLIGHT = 64
) (
    input  logic                                             clock,
    input  logic                                             reset,
    input  logic [                       MEMBERS+STORES-1:0] issue,
    input  logic [(MEMBERS+STORES)*csa_pkg::ACCESS_BITS-1:0] issued,
    output logic [                       MEMBERS+STORES-1:0] grant,
    output logic [(MEMBERS+STORES)*csa_pkg::ACCESS_BITS-1:0] granted
);
  localparam int ACCESS_BITS = csa_pkg::ACCESS_BITS;
  localparam int ADDRESS_BITS = csa_pkg::ADDRESS_BITS;
  // The most entries that one member has in the queue.
  localparam int WINDOW = (ENTRIES + MEMBERS - 1) / MEMBERS;

  // The number of each member's next entry. The numbers wrap, so only their differences count.
  logic [MEMBERS*32-1:0] entry;
  logic [31:0] oldest_entry;
  always_comb begin
    oldest_entry = entry[31:0];
    for (int i = 1; i < MEMBERS; i++) begin
      if ($signed(entry[32*i+:32] - oldest_entry) < 0) oldest_entry = entry[32*i+:32];
    end
  end

  // Bit or field WINDOW * i + j describes the access of store i that is j after its oldest. A queue
  // of loads alone has one such place, for a store that is given up.
  localparam int PLACES = STORES > 0 ? STORES * WINDOW : 1;
  logic [PLACES-1:0] is_issued, is_given_up, has_address;
  logic [PLACES*32-1:0] store_ages;
  logic [PLACES*ADDRESS_BITS-1:0] addresses;
  logic [PLACES*64-1:0] values;
  logic unused;
  assign unused = ^{is_issued, is_given_up, has_address, store_ages, addresses, values};

  if (STORES == 0) begin : no_stores
    assign is_given_up = 1'b1;
    assign {is_issued, has_address, store_ages, addresses, values} = 0;
  end

  for (genvar i = 0; i < MEMBERS; i++) begin : member
    logic [31:0] age;
    logic is_waiting, may_go;

    assign age = entry[32*i+:32] - oldest_entry;
    assign grant[i] = is_waiting && age < ENTRIES && may_go;
    always_ff @(posedge clock) begin
      if (reset) entry[32*i+:32] <= i;
      else if (grant[i]) entry[32*i+:32] <= entry[32*i+:32] + MEMBERS;
    end

    if (IS_STORE[i]) begin : store
      localparam logic [MEMBERS-1:0] EARLIER_STORES = IS_STORE << (MEMBERS - i);
      localparam int ANNOUNCE = MEMBERS + $countones(EARLIER_STORES);
      localparam int FIRST = WINDOW * $countones(EARLIER_STORES);

      csa_queued_store #(.WINDOW(WINDOW), .IN_FLIGHT(IN_FLIGHT)) waiting (
          .clock, .reset,
          .issue(issue[i]), .issued(issued[ACCESS_BITS*i+:ACCESS_BITS]),
          .grant(grant[i]), .granted(granted[ACCESS_BITS*i+:ACCESS_BITS]),
          .announce_issue(issue[ANNOUNCE]), .announced(issued[ACCESS_BITS*ANNOUNCE+:ACCESS_BITS]),
          .announce_grant(grant[ANNOUNCE]),
          .announce_granted(granted[ACCESS_BITS*ANNOUNCE+:ACCESS_BITS]),
          .is_issued(is_issued[FIRST+:WINDOW]),
          .is_given_up(is_given_up[FIRST+:WINDOW]),
          .has_address(has_address[FIRST+:WINDOW]),
          .address(addresses[ADDRESS_BITS*FIRST+:ADDRESS_BITS*WINDOW]),
          .data(values[64*FIRST+:64*WINDOW])
      );

      logic [32*WINDOW-1:0] ages;
      always_comb begin
        for (int j = 0; j < WINDOW; j++) ages[32*j+:32] = age + MEMBERS * j;
      end
      assign store_ages[32*FIRST+:32*WINDOW] = ages;
      assign is_waiting = is_issued[FIRST];
      assign may_go = age == 0 || is_given_up[FIRST];
    end else begin : load
      csa_queued_load #(.STORES(PLACES), .IN_FLIGHT(IN_FLIGHT)) waiting (
          .clock, .reset,
          .issue(issue[i]), .issued(issued[ACCESS_BITS*i+:ACCESS_BITS]),
          .grant(grant[i]), .granted(granted[ACCESS_BITS*i+:ACCESS_BITS]),
          .is_waiting, .may_go, .age,
          .store_ages, .is_issued, .is_given_up, .has_address, .addresses, .values
      );
    end
  end
endmodule
