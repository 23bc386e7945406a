// The accesses that wait at one store of a load-store queue, and at its announce.
//
// It tells the queue what is known of the store's next WINDOW accesses. Of one that is issued,
// everything is. Of a later one, the announce may have given the address.
module csa_queued_store #(
    parameter int WINDOW = 1,
    parameter int IN_FLIGHT = 64
) (
    input  logic                                    clock,
    input  logic                                    reset,
    input  logic                                    issue,
    input  logic [        csa_pkg::ACCESS_BITS-1:0] issued,
    input  logic                                    grant,
    output logic [        csa_pkg::ACCESS_BITS-1:0] granted,
    input  logic                                    announce_issue,
    input  csa_pkg::access_t                        announced,
    output logic                                    announce_grant,
    output csa_pkg::access_t                        announce_granted,
    // Access i, counted from the oldest, has bit or field i.
    output logic [                      WINDOW-1:0] is_issued,
    output logic [                      WINDOW-1:0] is_given_up,
    output logic [                      WINDOW-1:0] has_address,
    output logic [WINDOW*csa_pkg::ADDRESS_BITS-1:0] address,
    output logic [                   WINDOW*64-1:0] data
);
  localparam int ACCESS_BITS = csa_pkg::ACCESS_BITS;
  localparam int ADDRESS_BITS = csa_pkg::ADDRESS_BITS;
  // An announcement is an address, and above it a bit that says whether that is known.
  localparam int ANNOUNCEMENT_BITS = ADDRESS_BITS + 1;

  logic [$clog2(IN_FLIGHT+1)-1:0] store_count, announcement_count;
  logic [WINDOW*ACCESS_BITS-1:0] stores;
  logic [WINDOW*ANNOUNCEMENT_BITS-1:0] announcements;
  logic unused;

  assign unused = ^announced;
  assign granted = stores[ACCESS_BITS-1:0];

  csa_waiting_queue #(.WIDTH(ACCESS_BITS), .DEPTH(IN_FLIGHT), .VISIBLE(WINDOW)) waiting_stores (
      .clock, .reset, .push(issue), .pushed(issued),
      .pop(grant), .count(store_count), .oldest(stores)
  );
  csa_waiting_queue #(
      .WIDTH(ANNOUNCEMENT_BITS), .DEPTH(IN_FLIGHT), .VISIBLE(WINDOW)
  ) waiting_announcements (
      .clock, .reset, .push(announce_issue), .pushed({announced.uses_memory, announced.address}),
      .pop(announce_grant), .count(announcement_count), .oldest(announcements)
  );

  // An announce only sends `done`.
  always_comb begin
    announce_granted = '0;
    announce_granted.sends_done = 1'b1;
  end

  // How many more announces than stores have left. The oldest announce is for that store.
  logic signed [31:0] lead;
  assign announce_grant = announcement_count != 0 && lead < $signed(32'(store_count));
  always_ff @(posedge clock) lead <= reset ? 0 : lead + 32'(announce_grant) - 32'(grant);

  csa_pkg::access_t store;
  logic unused_fields;
  logic [31:0] place;
  logic [ANNOUNCEMENT_BITS-1:0] announcement;
  assign unused_fields = ^store;

  always_comb begin
    for (int i = 0; i < WINDOW; i++) begin
      store = stores[ACCESS_BITS*i+:ACCESS_BITS];
      place = i - lead;
      announcement = '0;
      if (place < WINDOW && place < 32'(announcement_count)) begin
        announcement = announcements[ANNOUNCEMENT_BITS*place+:ANNOUNCEMENT_BITS];
      end
      is_issued[i] = i < 32'(store_count);
      is_given_up[i] = is_issued[i] && !store.uses_memory;
      has_address[i] = is_issued[i] ? store.uses_memory : announcement[ADDRESS_BITS];
      address[ADDRESS_BITS*i+:ADDRESS_BITS] =
          is_issued[i] ? store.address : announcement[ADDRESS_BITS-1:0];
      data[64*i+:64] = store.data;
    end
  end
endmodule
